# Needs the Prometheus Operator and KEDA.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: muster}
spec:
  selector:
    matchExpressions:
      - {key: app, operator: In, values: [muster-scheduler, muster-stores, muster-gateway]}
  podMetricsEndpoints:
    - port: http
      interval: 15s
      authorization:
        credentials: {name: muster-tokens, key: metrics}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: muster-worker}
spec:
  scaleTargetRef: {name: muster-worker}
  # A task for an agent that no worker has ever offered is refused, so one worker stays.
  minReplicaCount: 1
  maxReplicaCount: 20
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring:9090
        # What runs, and what waits only for a worker. More workers cannot lift any other limit.
        query: >-
          sum(muster_slots_used{namespace="muster"})
          + (sum(muster_queue_depth{namespace="muster", reason=~"no_worker|workers_full"}) or vector(0))
        threshold: "16"
        # While no scheduler is active there are no figures, and that is not an empty queue.
        ignoreNullValues: "false"
