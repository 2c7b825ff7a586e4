<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.muster</groupId>
    <artifactId>muster</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>agent-models</artifactId>
  <description>The clients of model providers.</description>

  <dependencies>
    <dependency>
      <groupId>dev.muster</groupId>
      <artifactId>agent-runtime</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- Other modules' tests use the scripted model server too. -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>test-jar</goal>
            </goals>
            <configuration>
              <!-- Maven resolves this jar even in a build that compiles no tests. -->
              <skip>false</skip>
              <includes>
                <include>dev/muster/models/Scripted*</include>
                <include>dev/muster/models/Turn*</include>
              </includes>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
