<?xml version="1.0" encoding="UTF-8"?>
<!-- The libraries that a report embeds. `tools/lint` takes their types from npm, in these versions. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>leakhound</groupId>
  <artifactId>report-libraries</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <build>
    <directory>${output}</directory>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <configuration>
          <outputDirectory>${output}</outputDirectory>
          <includes>**/uPlot.iife.min.js,**/uPlot.min.css,**/cytoscape.min.js</includes>
          <overWriteReleases>true</overWriteReleases>
          <artifactItems>
            <artifactItem>
              <groupId>org.webjars.npm</groupId>
              <artifactId>uplot</artifactId>
              <version>1.6.30</version>
              <fileMappers><org.codehaus.plexus.components.io.filemappers.FlattenFileMapper/></fileMappers>
            </artifactItem>
            <artifactItem>
              <groupId>org.webjars.npm</groupId>
              <artifactId>cytoscape</artifactId>
              <version>3.33.1</version>
              <fileMappers><org.codehaus.plexus.components.io.filemappers.FlattenFileMapper/></fileMappers>
            </artifactItem>
          </artifactItems>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
