"""Someone who does what `enroll --door` tells them."""


def follow(process, show, *showings):
    """At each request for a hand, `show` the next list of presentations. Returns all it printed."""
    showings, said = list(showings), []
    for line in process.stdout:
        said.append(line)
        if "green light" in line or "Now try" in line:
            for images in showings.pop(0):
                show(images)
    process.wait()
    assert not showings, "".join(said)
    return "".join(said)
