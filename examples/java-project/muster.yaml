version: 1
plugins: [target/checksums-1.jar]
agents:
  checksum: {kind: java, class: com.example.Checksum}
