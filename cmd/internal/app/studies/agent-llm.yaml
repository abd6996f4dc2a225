  - name: model
    kind: llm                  # A model behind an OpenAI-compatible chat endpoint.
    screenshots: true          # With false, it reads only the element tree.
    settings:                  # These are frozen with the study.
      model: ""                # FILL IN: its name, as the server knows it.
      tree: true               # With false, it sees only screenshots.
      coordinates: pixels      # Or thousandths, which run from 0 to 1000 on both sides.
      image_side: 0            # Shrink screenshots to this longest side; 0 leaves them.
      temperature: 1
      max_tokens: 1024         # Of a reply, its reasoning included.
      history: 40              # The latest steps that its prompt lists.
      instructions: ""         # Added to its system prompt.
      extra: {}                # Further fields of a request, such as {top_p: 0.9}; null drops one.
    connection:                # These may change from run to run.
      url: ""                  # FILL IN: the address before /chat/completions, often ending in /v1.
      key_variable: ""         # The NAME of the environment variable that holds the key, if any.
      cap: {calls: 1000}       # The run stops here, until you raise it. Also tokens and money.
      prices: {}               # Of a million tokens, such as {input: 2.5, output: 10}.
      retries: 4               # After a server's error or a lost reply.
      timeout: 2m              # Of a decision with its retries and waits; under half of --timeout.
