version: 1
limits: {slots: 3}
worker: {workspace: logs}
models:
  default:
    # A local server by default. examples/README.md shows the variables for a hosted model.
    provider: ${MODEL_PROVIDER:-openai}
    name: ${MODEL_NAME:-local}
    base_url: ${MODEL_URL:-http://127.0.0.1:8080/v1}
    api_key_env: MODEL_API_KEY
    context_tokens: ${MODEL_CONTEXT:-8192}
tools:
  count_requests:
    description: Use to see how many requests got which status, for each path and ten seconds.
    command: [./count-requests.sh]
    effect: none
    # An access log holds the addresses of clients, so a person decides who reads it.
    approval: {required: true, expires: 30m}
agents:
  lead:
    kind: model
    instructions: >-
      You lead the review of an incident. Give each investigator one question, all in one call.
      Then put their findings in order of time, and tell the cause from its symptoms.
    delegates: [store-investigator, app-investigator, traffic-investigator]
    grants: [read_file, search_files, count_requests]
  store-investigator:
    kind: model
    description: Reads the log of the Redis server.
    instructions: Answer from redis.log alone. Report facts, each with its time and its evidence.
    tools: [read_file, search_files]
  app-investigator:
    kind: model
    description: Reads the log of the shop's application.
    instructions: Answer from app.log alone. Report facts, each with its time and its evidence.
    tools: [read_file, search_files]
  traffic-investigator:
    kind: model
    description: Counts what customers got from the web server. It needs a person's approval.
    instructions: Count the requests once. Report facts, each with its time and its evidence.
    tools: [count_requests]
