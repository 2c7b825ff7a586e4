# The triggers. They keep nothing on disk, but a pod that keeps its name gets its partitions back at once.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: muster-triggers}
spec:
  serviceName: muster-triggers
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: muster-triggers}
  template:
    metadata:
      labels: {app: muster-triggers}
    spec:
      containers:
        - name: muster
          image: muster
          args:
            - serve
            - triggers
            - --config=/etc/muster/project/muster.yaml
            - --host=0.0.0.0
            - --instance-id=$(POD)
          env:
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: MUSTER_TOKENS
              valueFrom:
                secretKeyRef: {name: muster-tokens, key: all}
          envFrom:
            - secretRef: {name: muster-webhooks, optional: true}
          ports:
            - {name: http, containerPort: 7700}
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 1Gi}
          startupProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /health, port: http}
      volumes:
        - {name: secrets, secret: {secretName: muster-services}}
        - {name: data, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: muster-triggers}
spec:
  selector: {app: muster-triggers}
  ports:
    - {name: http, port: 7700}
