<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.muster</groupId>
    <artifactId>muster</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>system-tests</artifactId>
  <description>Tests of the whole system, on real processes and a real broker.</description>

  <properties>
    <uncompiled.tests>**/ContainersIT.java</uncompiled.tests>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.muster</groupId>
      <artifactId>cli</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.muster</groupId>
      <artifactId>agent-models</artifactId>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.opentelemetry.proto</groupId>
      <artifactId>opentelemetry-proto</artifactId>
      <version>1.11.0-alpha</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.seleniumhq.selenium</groupId>
      <artifactId>selenium-chrome-driver</artifactId>
      <version>4.53.0</version>
      <scope>test</scope>
      <exclusions>
        <!-- It would download browsers and send statistics. The tests use the installed browser. -->
        <exclusion>
          <groupId>org.seleniumhq.selenium</groupId>
          <artifactId>selenium-manager</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <testExcludes><exclude>${uncompiled.tests}</exclude></testExcludes>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- A test class mostly waits for its stack, so two run side by side. To share them out, Maven
         loads them in its own JVM, which must be new enough. -->
    <profile>
      <id>two-forks</id>
      <activation>
        <jdk>[21,)</jdk>
      </activation>
      <properties>
        <forkCount>2</forkCount>
      </properties>
    </profile>

    <!-- These two need the machine to themselves. -->
    <profile>
      <id>cluster</id>
      <properties>
        <forkCount>1</forkCount>
      </properties>
      <dependencies>
        <!-- Only so that it is built first. -->
        <dependency>
          <groupId>dev.muster</groupId>
          <artifactId>test-kafka</artifactId>
          <version>1</version>
          <type>pom</type>
          <scope>test</scope>
          <exclusions>
            <exclusion>
              <groupId>*</groupId>
              <artifactId>*</artifactId>
            </exclusion>
          </exclusions>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>benchmarks</id>
      <properties>
        <forkCount>1</forkCount>
      </properties>
    </profile>

    <!-- Only this profile downloads Testcontainers, so only it can compile the test. -->
    <profile>
      <id>containers</id>
      <properties>
        <uncompiled.tests>none</uncompiled.tests>
      </properties>
      <dependencies>
        <dependency>
          <groupId>org.testcontainers</groupId>
          <artifactId>testcontainers</artifactId>
          <version>2.0.5</version>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.testcontainers</groupId>
          <artifactId>testcontainers-kafka</artifactId>
          <version>2.0.5</version>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
