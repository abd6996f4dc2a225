environment:
  kind: sim                    # The built-in phone.
  settings:
    default_faults: true       # With false, every rate starts from 0.
    faults: {}                 # Chances for an action, such as {overlay: 0.1, crash: 0}.
    packs: []                  # Files with apps and tasks of your own, from this folder.
    leaks: []                  # To see the fidelity gate fail: clipboard, back_stack or files.
