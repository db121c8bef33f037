# Values that use every part of the chart.
image: {repository: example/redoline, tag: 1.2.0}
imagePullSecrets: [{name: pull}]
settings:
  KAFKA_BROKERS: kafka-1.kafka.svc:9093, kafka-2.kafka.svc:9093
  PREFIX: hr
  KAFKA_TLS: true
  KAFKA_SASL: scram-sha-512
  KAFKA_USER: redoline
  REPLICATION_FACTOR: 1
secrets:
  KAFKA_PASSWORD: {existingSecret: kafka-user, key: password}
  KAFKA_TLS_CA: {existingSecret: kafka-tls, key: ca.crt}
  KAFKA_TLS_CERT: {existingSecret: kafka-tls, key: tls.crt}
  KAFKA_TLS_KEY: {existingSecret: kafka-tls, key: tls.key}
  HTTP_TOKEN: {value: hunter2-hunter2-hunter2}
defaults:
  nodeSelector: {pool: data}
  podLabels: {team: data}
source:
  image: {tag: 1.1.0}
  spillSizeLimit: 50Gi
  settings:
    REGISTRY_URL: http://registry.kafka.svc:8081
    REGISTRY_USER: redoline
    TABLES: HR.*,APP.A$$B
    SNAPSHOT_CHUNK_ROWS: 1000000
  secrets:
    SOURCE: {existingSecret: oracle, key: url}
    REGISTRY_PASSWORD: {value: hunter2}
  rules: |
    TABLE HR.STAFF;
sinkDefaults:
  autoscaling: {enabled: true}
sinks:
  warehouse:
    staticMembership: true
    autoscaling: {maxReplicas: 8, lagThreshold: 2000000}
    verify: {enabled: true, every: 12h, repair: true, resources: {requests: {memory: 512Mi}}}
    secrets:
      SINK: {value: "postgres://redoline:hunter2@warehouse/replica"}
    rules: |
      MAP HR.STAFF, TARGET HR.PEOPLE;
  ledger:
    replicas: 2
    disruptionBudget: false
    autoscaling: {enabled: false}
    settings: {SINK_NAME: Ledger_1, CONSISTENCY: transaction}
    secrets:
      SINK: {existingSecret: ledger, key: url}
      HTTP_TOKEN: {existingSecret: ledger, key: token}
    extraEnv: [{name: GOMEMLIMIT, value: 900MiB}]
podMonitor: {enabled: true, labels: {release: prometheus}}
