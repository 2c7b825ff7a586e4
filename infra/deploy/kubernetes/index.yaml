# The task index. No work waits for it, and it is rebuilt from Kafka, so one pod is enough.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: muster-index}
spec:
  serviceName: muster-index
  replicas: 1
  selector:
    matchLabels: {app: muster-index}
  template:
    metadata:
      labels: {app: muster-index}
    spec:
      containers:
        - name: muster
          image: muster
          args:
            - serve
            - index
            - --config=/etc/muster/project/muster.yaml
            - --host=0.0.0.0
          env:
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
metadata: {name: muster-index}
spec:
  selector: {app: muster-index}
  ports:
    - {name: http, port: 7700}
