version: 1
triggers:
  tickets:
    topic: support.tickets
    when: '!value.subject.startsWith("Automatic reply")'
    task:
      agent: sort${MODEL_URL:+_by_model}
      goal: Sort this support ticket.
    to:
      topic: support.sorted
      value: '{"subject": input.subject, "sorted": report.output}'
agents:
  sort: {kind: command, command: [./sort.sh], effect: none}
  sort_by_model:
    kind: model
    instructions: >-
      You sort support tickets. The team billing handles charges, invoices and refunds. The team
      shipping handles parcels and deliveries. The team technical handles errors, logins and the app.
      A ticket is urgent if the customer cannot work, or needs an answer today.
    output_schema:
      type: object
      properties:
        team: {type: string, enum: [billing, shipping, technical, other]}
        urgent: {type: boolean}
      required: [team, urgent]
      additionalProperties: false
    budget: {steps: 4}
models:
  default:
    provider: ${MODEL_PROVIDER:-openai}
    name: ${MODEL_NAME:-local}
    base_url: ${MODEL_URL:-http://127.0.0.1:8080/v1}
    api_key_env: MODEL_API_KEY
    context_tokens: ${MODEL_CONTEXT:-8192}
