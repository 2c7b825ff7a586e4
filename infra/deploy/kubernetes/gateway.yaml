# The API and the console. It speaks plain HTTP, so put an ingress with TLS in front of it.
apiVersion: apps/v1
kind: Deployment
metadata: {name: muster-gateway}
spec:
  replicas: 2
  selector:
    matchLabels: {app: muster-gateway}
  template:
    metadata:
      labels: {app: muster-gateway}
    spec:
      containers:
        - name: muster
          image: muster
          args:
            - serve
            - gateway
            - --config=/etc/muster/project/muster.yaml
            - --host=0.0.0.0
            - --peer=scheduler=http://muster-scheduler:7700
            - --peer=journal=http://muster-stores:7700
            - --peer=ledger=http://muster-stores:7700
            - --peer=memory=http://muster-stores:7700
            - --peer=index=http://muster-index:7700
            - --peer=triggers=http://muster-triggers:7700
          env:
            - name: MUSTER_TOKENS
              valueFrom:
                secretKeyRef: {name: muster-tokens, key: all}
          envFrom:
            - secretRef: {name: muster-s3}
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
metadata: {name: muster-gateway}
spec:
  selector: {app: muster-gateway}
  ports:
    - {name: http, port: 7700}
