def resolve_split(spec):
    return {"test": {"notes.Add"}}[spec]
