<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>leakhound.bench</groupId>
  <artifactId>shark</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>com.squareup.leakcanary</groupId>
      <artifactId>shark</artifactId>
      <version>2.14</version>
    </dependency>
  </dependencies>
</project>
