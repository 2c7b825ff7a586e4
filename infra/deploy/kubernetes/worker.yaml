# It has no replicas of its own: autoscaling.yaml sets them. Build your agents into its image.
apiVersion: apps/v1
kind: Deployment
metadata: {name: muster-worker}
spec:
  selector:
    matchLabels: {app: muster-worker}
  template:
    metadata:
      labels: {app: muster-worker}
    spec:
      containers:
        - name: muster
          image: muster
          args:
            - worker
            - --config=/etc/muster/project/muster.yaml
            - --server=http://muster-gateway:7700
          env:
            - name: MUSTER_TOKEN
              valueFrom:
                secretKeyRef: {name: muster-tokens, key: worker}
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 2Gi}
      volumes:
        - {name: secrets, secret: {secretName: muster-worker}}
        - {name: data, emptyDir: {}}
