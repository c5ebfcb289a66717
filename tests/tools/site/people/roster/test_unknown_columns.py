import pytest

from tools.site.people.roster.unknown_columns import doubt_about

RESTRICTING = """
Locked out: no | yes
Lifecycle: Active | Offboarded
Employee Group: Retired | Salaried
Tila: Aktiivinen | Päättynyt
Anställning: Aktiv | Avslutad
Dienstverband: Uit dienst
状態: 在職 | 退職
Статус: Работает | Уволен
Çalışma: Devam | Ayrıldı
EMPL_STATUS: A | T
STAT2: 3 | 0
Code: A | L | T
userAccountControl: 512 | 514
accountExpires: 135219456000000000
Flag7: 1 | 0
Sperre: X
May enter: Ja | Nein
Slutdatum: 2030-06-30
Poslední den: 30. 6. 2030
F12: 47664
ValidTo2: 20300630
ts: 1909008000
Koniec: 30 Jun 2030
Office until: 30/06/2030
Notes: likes tea | contract ends 30/06/2030
Comment: Dismissed last week
Department: Sales | Leavers
Org unit: /Staff | /Suspended users
Shift: Mon-Fri 8-18
Access: Lab only
Good for: Jun 2030
Pass: 06/2030
Office: 30 June 2030
Ok: ✅ | ❌
Rota: Weekdays 9am to 5pm
Reason: Voluntary resignation
Updated end date: 2030-06-30
Membership: Gold | Frozen
: TRUE | FALSE
State: 1 | 0
State: A | T
Type: Employee | Former employee
Department: Sales | Former Employees
distinguishedName: CN=Bo,OU=Disabled Users,DC=example
Job title: Engineer | Engineer (terminated)
Probation result: Passed | Dismissed
Notes: left last week
Bemerkung: nicht mehr im Haus
Catégorie: Salarié | Ancien salarié
Action: Add | Delete
Employment: Current | Past
LWD: 31-Dec
LWD: Dec 31
Days: Mon-Fri | Sat
Country permit to: 2030-06-30
"""
HARMLESS = """
E-mail: left@example.org | active@example.org
Work phone: 2025550143 | 2025550188
Mobile: +49 30 1234-5678
Job title: Former of castings | Actuary | Access manager
Office: 1 | 2
Room: 12-3-10 | 4.1.12
Floor: 0 | 1
FTE: 1
Department: Sales | IT
Abteilung: Vertrieb
Büro: Nord
Téléphone: 01 23 45 67 89
Función: Ventas
Cost centre: 41000 | 45000
Postcode: 45127
State: CA | NY
Country: NO
Gender: F | M
Middle initial: Y
Date of birth: 1990-04-01
Geburtsdatum: 01.04.1990
Marital status: Separated
Last Sign In [READ ONLY]: 2026-01-01 10:00
Hand: Left | Right
Manager: Ada Lovelace | Tom Leaver
Employment type: Full-time | Contractor
Locker: 3
Emergency contact: 2025550199
Middle name: A
Fax: 030.1234-56
Remarks: checked
Note: left her badge at home
Favourite colour: Red | Blue
userPrincipalName: bo@example.org
Suspended on: - | n/a
"""


def columns(text):
    lines = (line.partition(":") for line in text.strip().splitlines())
    return [(heading, [v.strip() for v in values.split("|")]) for heading, _, values in lines]


@pytest.mark.parametrize(("heading", "values"), columns(RESTRICTING))
def test_a_column_that_may_restrict_is_doubted(heading, values):
    assert doubt_about(heading, ["", *values], foreign=False)


@pytest.mark.parametrize(("heading", "values"), columns(HARMLESS))
def test_an_ordinary_column_is_not(heading, values):
    assert doubt_about(heading, ["", *values], foreign=False) is None


@pytest.mark.parametrize("heading", ["No.", "#"])
def test_the_numbers_of_the_rows_are_no_statuses(heading):
    assert not doubt_about(heading, ["1", "2", "3"], foreign=False)
    assert doubt_about(heading, ["1", "1", "0"], foreign=False)


def test_in_a_file_of_an_unknown_language_any_few_words_may_be_statuses():
    assert doubt_about("Hali", ["Kazini", "Ameondoka"], foreign=True)
    assert not doubt_about("Barua pepe", ["ada@example.org"], foreign=True)
