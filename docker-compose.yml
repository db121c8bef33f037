# The whole stack, for a trial: docker compose up --build --wait
# The passwords are public, so every port is published on loopback only.
# docs/getting-started.md has a tour.
name: redoline

x-task: &task
  build: .
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Spill files go to a volume of each container's own.
  volumes: [/var/lib/redoline]
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]
    interval: 5s
    timeout: 5s
    start_period: 2m

x-settings: &settings
  REDOLINE_KAFKA_BROKERS: kafka:19092
  REDOLINE_HTTP_ADDR: ":8080"
  REDOLINE_HTTP_TOKEN: redoline-trial-token

x-source-settings: &source-settings
  REDOLINE_SOURCE: oracle://c%23%23redoline:redoline@oracle:1521/FREE?pdb=FREEPDB1
  REDOLINE_TABLES: SHOP.*

x-sink-settings: &sink-settings
  REDOLINE_SINK: postgres://redoline:redoline@postgres:5432/replica?sslmode=disable
  REDOLINE_ON_DROP_COLUMN: pause

services:
  source:
    <<: *task
    command: [source]
    environment:
      <<: [*settings, *source-settings]
      REDOLINE_REGISTRY_URL: http://registry:8081
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      oracle: {condition: service_healthy}
      kafka: {condition: service_healthy}
      registry: {condition: service_healthy}

  # It publishes no port, so that it scales: docker compose up -d --scale sink=4
  sink:
    <<: *task
    command: [sink]
    deploy: {replicas: 2}
    environment:
      <<: [*settings, *sink-settings]
    depends_on:
      kafka: {condition: service_healthy}
      postgres: {condition: service_healthy}

  # It compares the target with the source, and mends what differs.
  verify:
    <<: *task
    command: [verify, --every, 6h, --repair]
    environment:
      <<: [*settings, *source-settings, *sink-settings]
    depends_on:
      source: {condition: service_healthy}
      sink: {condition: service_healthy}

  oracle:
    image: gvenzl/oracle-free:23
    restart: unless-stopped
    stop_grace_period: 1m
    environment:
      ORACLE_PASSWORD: redoline
    ports: ["127.0.0.1:1521:1521"]
    volumes:
      - oracle:/opt/oracle/oradata
      - ./deploy/compose/oracle:/container-entrypoint-initdb.d:ro
    healthcheck:
      # The image's own check passes before the scripts have run. The last of them leaves this file.
      test: [CMD-SHELL, "test -e /opt/oracle/oradata/redoline-ready && healthcheck.sh"]
      interval: 10s
      timeout: 10s
      start_period: 10m

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: STACK://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: STACK://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: STACK:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: STACK
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # Groups and transactions want three brokers otherwise.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 30s
      start_period: 2m

  registry:
    image: confluentinc/cp-schema-registry:8.1.1
    restart: unless-stopped
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: PLAINTEXT://kafka:19092
      SCHEMA_REGISTRY_KAFKASTORE_TOPIC_REPLICATION_FACTOR: 1
    ports: ["127.0.0.1:8081:8081"]
    healthcheck:
      # Not every release of this image has curl.
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/8081"]
      interval: 5s
      timeout: 5s
      start_period: 2m
    depends_on:
      kafka: {condition: service_healthy}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: redoline
      POSTGRES_PASSWORD: redoline
      POSTGRES_DB: replica
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # By TCP, on which the server that runs during the first set-up does not listen.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, redoline, --dbname, replica]
      interval: 5s
      timeout: 5s
      start_period: 1m

volumes:
  oracle:
  kafka:
  postgres:
