"""Whether a column that no field was found for may hold a restriction all the same.

No list of headings is ever complete, so the values are judged too. A wrong doubt costs one
question, whose answer the site remembers. A wrong trust leaves a leaver in.
"""

import re
from collections.abc import Collection
from itertools import islice

from tools.common.spreadsheets.dates import is_date
from tools.site.people.roster.statuses import GONE, LEAVING, flag_of, is_blank, plain

MOST_JUDGED = 2000  # different values of a column
FEW = 6  # different values, which is about as many statuses as a personnel system has


def _starts(words: str) -> re.Pattern[str]:
    """Finds a word that starts like any of these. `_` is a space, and `$` ends a word."""
    stems = (word.replace("_", " ?").replace("$", r"\b") for word in words.split())
    return re.compile(rf"\b({'|'.join(stems)})")


# Headings that are about something else, even beside a word such as "status" or "end".
_EXCEPTIONS = _starts(
    """marital civil$ familienstand probation probezeit password 2sv mfa$ (annual|sick)_leave
    leave_balance (directory|on_premises)_sync"""
)
# Headings whose dates, flags and codes are known to be about something else.
_UNRELATED = _starts(
    """birth dob$ born$ geburt geb$ naissance nacimiento nascita nascimento geboorte urodzen
    fodelse fodsel syntyma narozen rozhdeni anniversary gender sex$ geschlecht genero genre$ sexe
    sexo sesso geslacht initials?$ country land$ pays$ pais$ nationality language locale sprache
    hand$ handed newsletter last_(log|sign|seen|chang|review|sync|activity) creat modif updat
    when_chang erstellt geandert"""
)
_RESTRICTING = _starts(
    r"""\w*status statut stato$ estado etat$ situa[cz] zustand stav$ stan$ tila$ allapot durum
    (is|in|de|des|dis)?_a[ck]tiv(e|o|a|at|ad|ier|$) (in)?acti[ef] attiv (is_)?(en|dis)abled?$
    \w*blo(ck|qu|kk|cc)(e|a) barred banned black_list block_list lock(ed|out) \w*sperr suspen sospe
    (in)?valid \w*gultig geldig giltig vigen \w*expir \w*ablauf caduc scaden venc verval terminat
    leaver leaving left$ exit departure departed separat resign retire dismiss offboard
    \w*austritt \w*kundig \w*befrist sortie baja$ cese$ cessa uit_dienst deleted archiv revo[kc]
    denied deny allow(ed|$) permitted access$ acces$ acceso zutritt zugang authori[sz] restrict
    permit$ visa$ end$ ends$ ending until start begin last_day first_day effective
    account_control schedule time_(profile|plan|group|table) through$ thru$ admit standing
    entitle"""
)
# Headings whose short codes and numbers are no statuses or dates.
_ORDINARY = _starts(
    r"""\w*mail courriel correo \w*phone tel$ telef mobil cell handy fax ext$ extension durchwahl
    \w*title titel titre job position role poste puesto cargo fun[ck]t funci fonction mansione beruf
    stanowisko office buro bureau oficina ufficio kantoor room raum desk floor etage building
    site location standort city town ort$ ville ciudad address adres street zip post plz state$
    province region departa?e?ment dept abteilung service reparto afdeling dzial division team
    unit company firma org cost kosten manager supervisor salary pay$ wage fte$ grade band size
    age$ locker parking pin$ user_name login contact name$ wing$ seat level class year$"""
)
_GONE_VALUE = re.compile(rf"(({GONE}|{LEAVING})s?)( (on |since |in )?\d.*| the company| users)?")
_WORD_FOR_LEAVERS = re.compile(
    rf"({GONE}|{LEAVING}|termination)s?( (employees|staff|members|students|users|accounts))?"
    r"( list)?( (\w+ )?\d[\d ]*)?"
)
_GONE_IN_TEXT = _starts(
    r"""terminated dismissed suspended barred banned revoked deceased resign(ed|ation) fired$
    deactivated dismissal termination expelled redundan quit$ separation post_employ off_payroll
    left_(last|this|us|yesterday|today) nicht_mehr ausgetreten entlassen plus_dans ya_no
    (has|have)_left left_(the|on|in|\d) no_longer no_access do_not_(admit|allow|let) last_day
    (access|valid|contract)_(until|ends?|expire) hausverbot ausgeschieden gekundigt gesperrt"""
)
# These say that someone has gone even within a department, a job title or a directory's path.
_GONE_ANYWHERE = _starts(
    """terminated$ dismissed$ deceased$ leavers$ ehemalig ausgeschieden
    (former|ex|past|disabled|inactive|suspended)_(employee|staff|member|student|user|account)
    anciens?_(salarie|employe|membre)"""
)
_STATUS_VALUE = re.compile(
    r"(in|ne|nie|de|des|dis|non |not |ei )?(a[ck]?t{1,2}i{1,2}[vf]|aktyw|actief|energ[oe])\w{0,5}"
    r"|enabled|(not )?(employed|valid|allowed)|invalid|denied|locked|cancell?ed|ended|closed|lapsed"
    r"|alumn(i|us|a)|graduated|furlough(ed)?|frozen|paused|stopped|on hold|lost|stolen|removed|void"
    r"|quit|gone|departed|redundant|beendet|ruhend|abgelaufen|beeindigd|verlopen|terminee?|partie?"
    r"|radiee?|finalizad[oa]|terminad[oa]|afastad[oa]|avslut\w+|sluta[td]|fratradt|paattynyt"
    r"|past|finished|dropped( out)?|unpaid|overdue|delete|remove|disable|deactivate|terminate"
    r"|revoke|suspend|block|sluttet|rescindid[oa]"
    r"|on leave|alta|baja|in dienst|pasif|passiv\w*|uvolen\w*|zai ?zhi|li ?zhi|tui ?zhi"
)
_DATE_IN_TEXT = re.compile(
    r"\b((19|20)\d\d-[01]\d-[0-3]\d|[0-3]?\d([./])[0-3]?\d\3(19|20)\d\d)(?!\d)|/Date\(\d"
)
_HOURS = re.compile(
    r"(\d[:.h]\d\d|\d ?[ap]m|\b(mon?|sat?|weekdays|daily)\b.*\d) ?([-–]|to) ?\d", re.IGNORECASE
)
# Serial days of 2009 to 2050, 20300621, Unix time in seconds or milliseconds, and Windows time.
_NUMERIC_DATE = re.compile(
    r"(4\d|5[0-4])\d{3}([.,]\d+)?|(20|99)\d\d[01]\d[0-3]\d(\d{6}.*)?|(1[3-9]|2[01])\d{8}(\d{3})?"
    r"|1[23]\d{16}|9223372036854775807"
)
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_MONTH = re.compile(r"\w+\W20\d\d")
_DAY_AND_MONTH = re.compile(r"\d\d?\W+[^\W\d]{3,}|[^\W\d]{3,}\W+\d\d?")
_WEEKDAYS = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]* (to )?(wed|thu|fri|sat|sun)[a-z]*\b.*")
_NUMBERING = {"", "n", "no", "nr", "num", "number", "row", "line", "lfd nr"}
_CODE = re.compile(r"[adilprstux0-3]|act|ina|ter|term|trm|sus|susp|dis", re.IGNORECASE)


def doubt_about(heading: str, cells: Collection[str], *, foreign: bool) -> str | None:
    """Why the column may restrict someone, if it may.

    `foreign` says that the file's other headings are in a language that is not known.
    """
    values = [value for value in dict.fromkeys(cells) if not is_blank(value)]
    words = plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading))
    if not values or (heading and words in _NUMBERING and _count_rows(cells)):
        return None
    is_excepted = _EXCEPTIONS.search(words)
    if not is_excepted and _RESTRICTING.search(words):
        return f'its heading may mean a status or a limit, and it holds "{values[0][:40]}"'
    if is_excepted or _UNRELATED.search(words):
        gone = next((value for value in values if _GONE_ANYWHERE.search(plain(value))), None)
        return gone and f'"{gone[:40]}" may be a status'
    is_ordinary = bool(_ORDINARY.search(words))
    for value in values:
        if "@" not in value and _is_status(value, in_text=not is_ordinary):
            return f'"{value[:40]}" may be a status'
    some = list(islice(values, MOST_JUDGED))
    for value in some:
        if _DATE_IN_TEXT.search(value) or _is_written_date(value, plainly=is_ordinary):
            return f'"{value[:40]}" may be a first or last day'
        if not is_ordinary and (_HOURS.search(value) or _WEEKDAYS.fullmatch(plain(value))):
            return f'"{value[:40]}" may be hours'
    sample = ", ".join(f'"{value[:40]}"' for value in some[:3])
    flags = [value for value in some if flag_of(value) is not None]
    if 2 * len(flags) > len(some) and (not is_ordinary or any(len(f) > 1 for f in flags)):
        return f"{sample} may say who is let in"
    # A "state" is a province only if it is written as one, which takes two letters.
    if is_ordinary and not (words.endswith("state") and all(len(value) == 1 for value in some)):
        return None
    if all(_NUMERIC_DATE.fullmatch(value) or value == "0" for value in some):
        return f"{sample} may be first or last days"
    is_strange = foreign or not _is_western(heading) or not any(map(_is_western, some))
    is_worded = not any(re.search(r"[@\d]", value) for value in some)
    if len(some) <= FEW and (all(map(_CODE.fullmatch, some)) or (is_strange and is_worded)):
        return f"{sample} may be statuses"
    return None


def is_word_for_leavers(text: str) -> bool:
    """Such as "Leavers June 2030" or "Former staff", as the name of a row, a group or a file."""
    return bool(_WORD_FOR_LEAVERS.fullmatch(plain(text)))


def _is_status(value: str, *, in_text: bool) -> bool:
    words = plain(value)
    if _GONE_VALUE.fullmatch(words) or _STATUS_VALUE.fullmatch(words):
        return True
    return bool(_GONE_ANYWHERE.search(words) or (in_text and _GONE_IN_TEXT.search(words)))


def _count_rows(cells: Collection[str]) -> bool:
    return all(cell == str(number) for number, cell in enumerate(cells, 1))


def _is_written_date(value: str, *, plainly: bool) -> bool:
    """A month will do. `plainly` leaves out the likes of 12-3-10, which may be a room."""
    if not re.search(r"\b20\d\d\b" if plainly else r"\d", value) or _NUMBER.fullmatch(value):
        return False
    if plainly or is_date(value):
        return is_date(value)
    if _DAY_AND_MONTH.fullmatch(value):  # as a spreadsheet shows a date of this year
        return is_date(f"{value} 2000")
    return bool(_MONTH.fullmatch(value)) and is_date(f"1 {value}")


def _is_western(text: str) -> bool:
    """Whether it has only the letters of the languages whose words are listed above."""
    return all(letter <= "ÿ" for letter in text if letter.isalpha())
