version: 1
models:
  default:
    # A local server by default. The README shows the variables for a hosted model.
    provider: ${MODEL_PROVIDER:-openai}
    name: ${MODEL_NAME:-local}
    base_url: ${MODEL_URL:-http://127.0.0.1:8080/v1}
    api_key_env: MODEL_API_KEY
    context_tokens: ${MODEL_CONTEXT:-8192}
tools:
  find_order:
    description: Look up an order's status, place and day of arrival.
    command: [./find-order.sh]
    input:
      type: object
      properties:
        order_number: {type: integer, description: The number of the order.}
      required: [order_number]
    effect: none
agents:
  support:
    kind: model
    instructions: You answer a shop's customers in one sentence.
    tools: [find_order]
    budget: {steps: 8}
