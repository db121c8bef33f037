<?xml version="1.0" encoding="UTF-8"?>
<!-- Apicurio's POM names other repositories, which Maven must not ask. -->
<settings>
  <mirrors>
    <mirror>
      <id>only-central</id>
      <mirrorOf>*,!central</mirrorOf>
      <url>http://127.0.0.1:1/</url>
      <blocked>true</blocked>
    </mirror>
  </mirrors>
</settings>
