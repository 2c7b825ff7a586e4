# The project that every pod reads. Set the addresses and the bucket, and put your own agents here.
version: 1
kafka:
  bootstrap_servers: "kafka:9093"
  properties_file: /etc/muster/secrets/kafka.properties
  create_topics: false
schema_registry:
  url: "https://registry:8081"
  properties_file: /etc/muster/secrets/registry.properties
  auto_register: false
artifacts:
  s3: {bucket: muster-artifacts, region: eu-west-1}
limits: {slots: 320}
# The capacity is also the threshold in autoscaling.yaml.
worker: {capacity: 16, workspace: /data}
agents:
  host:
    kind: command
    description: Names the worker's host and system.
    command: [uname, -snr]
    effect: none
