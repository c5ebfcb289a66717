"""A small site of drawn hands, for tests below the commands."""

from contextlib import contextmanager

from device.models.drawn import DRAWN
from tools.cli.terminal import why
from tools.common.errors import SiteError
from tools.common.progress import Feedback
from tools.site.palms.enrolment import Request, enrol
from tools.site.palms.photos import read_photos
from tools.site.palms.search import Search


def enrolled(store, name, hand):
    """Enrol one image of a drawn hand, from 0 to 3. Returns the person's id."""
    search = Search(store, Feedback())
    photos = read_photos([DRAWN[hand]], search.extractor, cropped=False)
    return enrol(search, Request(name), photos).person.id


@contextmanager
def as_worded():
    """Give an error the message that the command line would print, with its remedy."""
    try:
        yield
    except SiteError as error:
        error.args = (why(error),)
        raise
