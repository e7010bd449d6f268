apiVersion: platform.example.com/v1
kind: Greeting
metadata: {name: hello, namespace: web}
spec:
  greeting: Hello
