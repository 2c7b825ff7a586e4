# Muster on a Kafka and a registry that exist. docs/how-to/deployment.md lists the secrets that it needs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: muster
resources:
  - scheduler.yaml
  - stores.yaml
  - index.yaml
  - triggers.yaml
  - gateway.yaml
  - worker.yaml
  - autoscaling.yaml
images:
  - {name: muster, newName: muster, newTag: 0.1.0}
configMapGenerator:
  - {name: muster, files: [muster.yaml]}
patches:
  - path: every-pod.yaml
    target: {kind: Deployment|StatefulSet}
