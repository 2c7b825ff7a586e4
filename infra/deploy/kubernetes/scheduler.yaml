# The active scheduler, and its standby.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: muster-scheduler}
spec:
  serviceName: muster-scheduler-pods
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: muster-scheduler}
  template:
    metadata:
      labels: {app: muster-scheduler}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: muster-scheduler}
      containers:
        - name: muster
          image: muster
          args:
            - serve
            - scheduler
            - --config=/etc/muster/project/muster.yaml
            - --host=0.0.0.0
            - --standbys=1
            - --instance-id=$(POD)
            - --advertised-url=http://$(POD).muster-scheduler-pods:7700
          env:
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: MUSTER_TOKENS
              valueFrom:
                secretKeyRef: {name: muster-tokens, key: all}
          ports:
            - {name: http, containerPort: 7700}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          startupProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 2
      volumes:
        - {name: secrets, secret: {secretName: muster-services}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
# Where gateways ask.
apiVersion: v1
kind: Service
metadata: {name: muster-scheduler}
spec:
  selector: {app: muster-scheduler}
  ports:
    - {name: http, port: 7700}
---
# Where one instance finds another, also during a rebalance.
apiVersion: v1
kind: Service
metadata: {name: muster-scheduler-pods}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: muster-scheduler}
  ports:
    - {name: http, port: 7700}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: muster-scheduler}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: muster-scheduler}
