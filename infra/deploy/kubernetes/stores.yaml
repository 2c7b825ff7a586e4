# The journal, ledger and memory services. Split them when one needs a machine of its own.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: muster-stores}
spec:
  serviceName: muster-stores-pods
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: muster-stores}
  template:
    metadata:
      labels: {app: muster-stores}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: muster-stores}
      containers:
        - name: muster
          image: muster
          args:
            - serve
            - journal
            - ledger
            - memory
            - --config=/etc/muster/project/muster.yaml
            - --host=0.0.0.0
            - --standbys=1
            - --instance-id=$(POD)
            - --advertised-url=http://$(POD).muster-stores-pods:7700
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
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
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
metadata: {name: muster-stores}
spec:
  selector: {app: muster-stores}
  ports:
    - {name: http, port: 7700}
---
# Where one instance finds another, also during a rebalance.
apiVersion: v1
kind: Service
metadata: {name: muster-stores-pods}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: muster-stores}
  ports:
    - {name: http, port: 7700}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: muster-stores}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: muster-stores}
