<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>leakhound</groupId>
  <artifactId>lint</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>
  <build>
    <plugins>
      <plugin>
        <artifactId>maven-checkstyle-plugin</artifactId>
        <version>3.6.0</version>
        <configuration>
          <configLocation>google_checks.xml</configLocation>
          <violationSeverity>warning</violationSeverity>
          <!-- A comment is written where it has a reason to give. -->
          <violationIgnore>MissingJavadocMethod,MissingJavadocType</violationIgnore>
          <sourceDirectories>
            <directory>../../bench</directory>
            <directory>../../fixtures</directory>
            <directory>../../jvm-probe/agent/src</directory>
            <directory>../../leakhound/tests/programs</directory>
          </sourceDirectories>
        </configuration>
        <dependencies>
          <dependency>
            <groupId>com.puppycrawl.tools</groupId>
            <artifactId>checkstyle</artifactId>
            <version>12.3.1</version>
          </dependency>
        </dependencies>
      </plugin>
    </plugins>
  </build>
</project>
