  - name: planner
    kind: scripted
    screenshots: false         # Whether it gets one at every step.
    settings:
      script: planner
      slips: 1                 # Multiplies its own error rates.
  - name: reactor
    kind: scripted
    settings:
      script: reactor
