# One broker, Confluent's registry, each service in a container, and workers that scale.
#   export MUSTER_TOKEN=$(openssl rand -hex 16)
#   docker compose -f infra/deploy/compose.yaml up --build --scale worker=4
name: muster

x-muster: &muster
  image: muster:0.1.0
  pull_policy: never
  environment:
    MUSTER_SERVER: http://gateway:7700
    MUSTER_TOKEN: ${MUSTER_TOKEN:?set it to a secret of at least 16 characters}
    MUSTER_TOKENS: admin:submit,read,operate,approve:${MUSTER_TOKEN}
  configs:
    - {source: project, target: /etc/muster/muster.yaml}

x-service: &service
  <<: *muster
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    topics: {condition: service_completed_successfully}
  healthcheck:
    test: [CMD, curl, -fs, "http://127.0.0.1:7700/health"]
    interval: 5s
    start_period: 2m

services:
  kafka:
    # Later releases can lose a commit's markers in a crash: KAFKA-20734.
    image: apache/kafka:${KAFKA_VERSION:-4.2.2}
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      # One broker has no replicas, so a write is on disk before it is acknowledged.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/19092"]
      interval: 3s
      start_period: 1m

  # Under the Confluent Community License.
  registry:
    image: confluentinc/cp-schema-registry:8.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:8081:8081"]
    depends_on:
      kafka: {condition: service_healthy}
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: PLAINTEXT://kafka:19092
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/8081"]
      interval: 3s
      start_period: 2m

  # It also builds the image, which every other part waits for.
  topics:
    <<: *muster
    build: {context: ../.., dockerfile: infra/deploy/Dockerfile}
    pull_policy: build
    command: [topics, apply, --config=/etc/muster/muster.yaml]
    depends_on:
      registry: {condition: service_healthy}

  scheduler:
    <<: *service
    command: [serve, scheduler, --config=/etc/muster/muster.yaml, --host=0.0.0.0]
    volumes: ["scheduler:/data"]

  journal:
    <<: *service
    command: [serve, journal, --config=/etc/muster/muster.yaml, --host=0.0.0.0]
    volumes: ["journal:/data"]

  ledger:
    <<: *service
    command: [serve, ledger, --config=/etc/muster/muster.yaml, --host=0.0.0.0]
    volumes: ["ledger:/data"]

  memory:
    <<: *service
    command: [serve, memory, --config=/etc/muster/muster.yaml, --host=0.0.0.0]
    volumes: ["memory:/data"]

  # Give it the variables that the triggers' secret_env settings name.
  triggers:
    <<: *service
    command: [serve, triggers, --config=/etc/muster/muster.yaml, --host=0.0.0.0]
    volumes: ["triggers:/data"]

  index:
    <<: *service
    command: [serve, index, --config=/etc/muster/muster.yaml, --host=0.0.0.0]
    volumes: ["index:/data"]

  gateway:
    <<: *service
    command:
      - serve
      - gateway
      - --config=/etc/muster/muster.yaml
      - --host=0.0.0.0
      - --peer=scheduler=http://scheduler:7700
      - --peer=journal=http://journal:7700
      - --peer=ledger=http://ledger:7700
      - --peer=memory=http://memory:7700
      - --peer=index=http://index:7700
      - --peer=triggers=http://triggers:7700
    ports: ["127.0.0.1:7700:7700"]
    volumes: ["gateway:/data"]

  limits:
    <<: *muster
    command: [limits, apply, /etc/muster/muster.yaml]
    depends_on: &stack
      gateway: {condition: service_healthy}
      scheduler: {condition: service_healthy}

  worker:
    <<: *muster
    command: [worker, --config=/etc/muster/muster.yaml]
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on: *stack
    deploy: {replicas: 2}

configs:
  project: {file: muster.yaml}

volumes:
  kafka:
  scheduler:
  journal:
  ledger:
  memory:
  triggers:
  gateway:
  index:
