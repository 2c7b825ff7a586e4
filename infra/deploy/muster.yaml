# The project of compose.yaml. Put your own agents here.
version: 1
kafka: {bootstrap_servers: "kafka:19092", create_topics: false}
schema_registry: {url: "http://registry:8081", auto_register: false}
limits: {slots: 64}
worker: {capacity: 8, workspace: /data}
agents:
  host:
    kind: command
    description: Names the worker's host and system.
    command: [uname, -snr]
    effect: none
