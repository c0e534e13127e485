rules:
  unpinned-uses:
    config:
      policies:
        # The templates ship inside this action, so they cannot name its own commit. Users may pin it.
        org/autoducks-action/*: ref-pin
        "*": hash-pin
  secrets-outside-env:
    # An environment is a set-up step that the templates cannot take for the user.
    ignore: [autoducks.yml, autoducks-eval.yml, autoducks-matrix.yml, autoducks-per-verb.yml, autoducks-merge.yml]
