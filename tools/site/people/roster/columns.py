"""The columns of a roster, and what personnel systems call them."""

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
}
COLUMNS = {key: headings.split(",") for key, headings in _HEADINGS.items()}
DAYS = ("first_day", "last_day", "consent")
EXPORTED = [key for key in COLUMNS if key not in ("first_name", "last_name")]
