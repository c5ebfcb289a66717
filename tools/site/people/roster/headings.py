"""The fields of a roster, and what personnel and access systems call them."""

import re
from functools import lru_cache

from tools.common.spreadsheets.read import heading_key

_HEADINGS = {
    "id": "palmgate id",
    "name": """full name, employee name, staff name, display name, person name, member name,
        person, employee, member, names, nom, nom complet, nombre, nombre completo, nome, naam,
        mitarbeiter""",
    "first_name": "first, first names, given name, given names, forename, forenames, vorname, "
    "prenom, voornaam",
    "last_name": "last, surname, family name, nachname, familienname, nom de famille, apellido, "
    "apellidos, cognome, achternaam",
    "staff_number": """staff no, staff id, employee number, employee no, employee id, emp no,
        emp id, personnel number, personnel no, payroll number, payroll no, worker id, person id,
        member number, member id, student number, student id, personalnummer, personalnr, pers nr,
        matricule, matricola, personeelsnummer""",
    "card": """card number, card no, card nr, card num, card id, badge, badge number, badge no,
        badge id, fob, fob number, karte, kartennummer, kartennr, ausweisnummer, carte,
        numero de carte, numero de badge, tarjeta, pasnummer""",
    "groups": """group, group name, access group, access groups, access level, gruppe, gruppen,
        groupe, groupes, grupo, grupos, gruppo, groep""",
    "first_day": """from, valid from, start, starts, start date, date from, hire date,
        date of hire, joined, join date, gultig ab, gultig von, von, eintritt, eintrittsdatum,
        debut, date de debut, date d'entree, desde, fecha de inicio, startdatum""",
    "last_day": """until, to, valid until, valid to, valid till, valid through, end, ends, end date,
        date to, expires, expiry, expiry date, expiration, expiration date, leaving date,
        leave date, termination date, contract end, contract end date, last working day,
        gultig bis, bis, austritt, austrittsdatum, fin, date de fin, date de sortie, hasta,
        fecha de fin, einddatum""",
    "hours": "access hours, door hours, zutrittszeiten",
    "consent": """consent date, date of consent, consented, consented on, consent given,
        einwilligung, einwilligung am, consentement, consentimiento""",
    "status": "employment status, employee status, statut, estado",
    "active": "",
    "barred": "",
}
FIELDS = list(_HEADINGS)
NAMES = ("name", "first_name", "last_name")
DAYS = ("first_day", "last_day", "consent")
FLAGS = ("active", "barred")  # columns of yes and no, which are read as statuses
# Several columns may give one of these, and then the strictest counts.
LIMITS = ("first_day", "last_day", "status", *FLAGS)
EXPORTED = [key for key in FIELDS if key not in ("first_name", "last_name", *FLAGS)]

_CERTAIN = {
    heading_key(heading): key
    for key, headings in _HEADINGS.items()
    for heading in (key, *headings.split(","))
    if key not in FLAGS
}
_OF = "(valid|validity|active|access|account|contract|employment|employee|membership|assignment)?"
_WHEN = "(date|day|on|at)?(time)?"
_IS = "(is)?(account|user|employee|member|access)?(is)?"
SURNAME_FIRST = "(last|family|sur)(name)?(first|given|fore)(name)?|namevorname|nom(et)?prenom"
# These count only if the column's values fit, and after any heading above.
_LIKELY = {
    "name": f"{SURNAME_FIRST}|first(name)?(and)?last(name)?|(full)?legalname|nameofemployee"
    "|(cardholder|worker|student)(name)?|prenom(et)?nom|apellidos?y?nombres?|nombrey?apellidos?"
    "|nomee?cognome|cognomee?nome|nominativo|nomecompleto|imiei?nazwisko|namn|navn|nimi|фио|姓名|氏名",
    "first_name": "legalfirstname|fornamn|fornavn|etunimi|imie|имя",
    "last_name": "legallastname|efternamn|etternavn|efternavn|sukunimi|nazwisko|sobrenome|фамилия",
    "staff_number": "(personnel|pers|employee|empl?|staff|worker|payroll|member(ship)?|student"
    "|associate|person|user|cardholder|enroll?|mitarbeiter|medewerkers?|anstallnings)"
    "(id|identifier|number|num|no|nr|nummer|code|ref|reference)|acno|matricula|legajo"
    "|(numero|no?|num|id|codigo|codice)(d[eio]?)?(employe|empleado|salarie|dipendente|funcionario)",
    "first_day": f"{_OF}(from|starts?|starting|begins?|activation|hired?){_WHEN}"
    "|(joining|commencement|entry)date|dateof(joining|entry)|first(working)?day(ofwork)?"
    "|vertragsbeginn|datedembauche|fechade(alta|ingreso)|data(di|de)?(assunzione|inizio|admissao)"
    "|(datum)?indienst",
    "last_day": f"{_OF}(until|to|till|thru|through|ends?|expires?|expiry|expiration){_WHEN}"
    f"|(deactivation|exit|separation|termination|employeeleave){_WHEN}|terminated(on|at)"
    "|dateof(leaving|termination|exit|expiry)|lastday(ofwork|worked|ofemployment)|endofcontract"
    "|vertragsende|befristetbis|ablaufdatum|letzterarbeitstag|(datede)?findecontrat"
    "|fechade(baja|cese)|data(di|de)?(fine|cessazione|scadenza|desligamento)|(datum)?uitdienst",
    "status": "(account|user|worker|member(ship)?|cardholder|person|staff|position)(status|state)"
    "|stato|mitarbeiterstatus|beschaftigungsstatus",
    "active": f"{_IS}(active|enabled|employed)|activestatus|aktiv|actif|activo|attivo|ativo|actief",
    # "Disabled" alone may be about a disability.
    "barred": f"{_IS}(barred|banned|blocked|suspended|terminated|inactive|deactivated|revoked)"
    "|(is)?(account|user|access)(is)?disabled|gesperrt|inaktiv|bloque|bloqueado|geblokkeerd",
}
_PATTERNS = {key: re.compile(pattern) for key, pattern in _LIKELY.items()}


def certain_field(heading: str) -> str | None:
    return _CERTAIN.get(heading_key(heading))


def likely_field(heading: str) -> str | None:
    plain = heading_key(heading)
    return next((key for key, pattern in _PATTERNS.items() if pattern.fullmatch(plain)), None)


@lru_cache(maxsize=1000)
def field_of(heading: str) -> str | None:
    return certain_field(heading) or likely_field(heading)
