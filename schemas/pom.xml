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

  <artifactId>schemas</artifactId>
  <description>Avro contracts, the topic catalogue, the registry client and serdes.</description>

  <dependencies>
    <dependency>
      <groupId>org.apache.avro</groupId>
      <artifactId>avro</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-clients</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>jakarta.annotation</groupId>
      <artifactId>jakarta.annotation-api</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.apache.avro</groupId>
        <artifactId>avro-maven-plugin</artifactId>
        <version>${avro.version}</version>
        <executions>
          <execution>
            <goals><goal>idl</goal></goals>
            <configuration>
              <stringType>String</stringType>
              <recordSpecificClass>dev.muster.schemas.common.Contract</recordSpecificClass>
              <!-- JSpecify's annotations cannot precede the qualified names that Avro writes. -->
              <createNullSafeAnnotations>true</createNullSafeAnnotations>
              <nullSafeAnnotationNullable>jakarta.annotation.Nullable</nullSafeAnnotationNullable>
              <nullSafeAnnotationNotNull>jakarta.annotation.Nonnull</nullSafeAnnotationNotNull>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <!-- A generated class embeds the schemas that it imports, and Avro compares it only with its
           own source. So any changed contract discards them all. -->
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <executions>
          <execution>
            <id>discard-stale-records</id>
            <phase>initialize</phase>
            <goals><goal>run</goal></goals>
            <configuration>
              <target>
                <mkdir dir="${project.build.directory}/generated-sources/avro"/>
                <dependset>
                  <srcfileset dir="${project.basedir}" includes="pom.xml src/main/avro/*.avdl"/>
                  <targetfileset dir="${project.build.directory}/generated-sources/avro"/>
                </dependset>
              </target>
            </configuration>
          </execution>
          <!-- Avro generates only a constructor of all fields, and agents make gaps of two. -->
          <execution>
            <id>add-gap-constructor</id>
            <phase>generate-sources</phase>
            <goals><goal>run</goal></goals>
            <configuration>
              <target>
                <replaceregexp
                    file="${project.build.directory}/generated-sources/avro/dev/muster/schemas/task/Gap.java"
                    encoding="UTF-8" byline="true" match="(public Gap\(\) \{\})$"
                    replace="\1 public Gap(String what, String why) { this(what, why, GapKind.MISSING); }"/>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
