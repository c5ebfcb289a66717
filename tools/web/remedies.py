"""What the console says for each remedy that a service may offer, and where it leads."""

from typing import NamedTuple

from tools.common.errors import Remedy


class Advice(NamedTuple):
    text: str | None
    link: str | None = None


def _installer(task: str) -> Advice:
    """For work that is done with the commands, on the site's computer."""
    return Advice(f"Ask your installer to {task}.")


ADVICE = dict.fromkeys(Remedy, Advice(None)) | {
    Remedy.ADD_DOOR: _installer("add a door"),
    Remedy.ADD_GROUP: Advice("An admin can add it under Groups.", "/groups"),
    Remedy.ADD_KEYPAD: _installer("fit a keypad"),
    Remedy.ADD_PERSON: Advice("If they are back, or new, add them under People.", "/people"),
    Remedy.ADMIT_GROUP: Advice("Groups decide who may use which door.", "/groups"),
    Remedy.BACK_UP: Advice("Make a backup after this.", "/backups"),
    Remedy.CARRY_STICK: _installer("take the USB stick to the door"),
    Remedy.CHECK: _installer("check the site for damage"),
    Remedy.CHOOSE_DATE_ORDER: Advice("Say whether the day or the month comes first."),
    Remedy.CHOOSE_ENCODING: Advice('Save the file as "CSV UTF-8", and try again.'),
    Remedy.CHOOSE_EVENTS: Advice("Choose a shorter period, or one door."),
    Remedy.CHOOSE_PALM: Advice("To change hands, enrol the other one first."),
    Remedy.CHOOSE_SHEET: Advice("Choose a sheet, and import each in turn."),
    Remedy.CHOOSE_SITE: _installer("check the site's folder"),
    Remedy.CONFIRM_ADDRESS: _installer("confirm the door's address"),
    Remedy.CONFIRM_CLOCK: _installer("check this computer's clock, and set the door's"),
    Remedy.CONFIRM_CONSENT: Advice("If they agree, tick the box for consent."),
    Remedy.CONFIRM_NAMESAKE: Advice("If this is someone else, say so and try again."),
    Remedy.CONFIRM_NEWCOMER: Advice("Choose that person, or add someone new.", "/people"),
    Remedy.CONFIRM_NEW_READER: _installer("pair the door's new reader"),
    Remedy.CONFIRM_RENAME: Advice("If their name has changed, edit their record first."),
    Remedy.CORRECT_ADDRESS: _installer("correct the door's address, or pair its new reader"),
    Remedy.DRAW_PIN: Advice("Give them a PIN on their page."),
    Remedy.FORCE_REMOVAL: Advice("Try again once the door answers."),
    Remedy.GIVE_CARD: Advice("Give them a card on their page."),
    Remedy.IDENTIFY_ROW: Advice("Say who each row is, or add staff numbers to the file."),
    Remedy.LIST_DOORS: Advice("See the list of doors.", "/"),
    Remedy.LIST_HOLIDAYS: Advice("See the list of holidays.", "/holidays"),
    Remedy.LIST_PEOPLE: Advice("Search the list of people.", "/people"),
    Remedy.LOCK_DOWN_BY_HAND: Advice("Send someone to secure that door now."),
    Remedy.MAP_COLUMN: Advice("Say which column holds it."),
    Remedy.MAP_FLAG: Advice("Say whether a yes lets them in or keeps them out."),
    Remedy.MAP_OR_IGNORE: Advice("Say what the column means, or leave it out."),
    Remedy.MAP_STATUS: Advice("Say whether that word lets them in or keeps them out."),
    Remedy.MERGE: _installer("join the two records, if they are one person"),
    Remedy.OVERWRITE: _installer("find out which copy of the site is the right one"),
    Remedy.OVERWRITE_BY_STICK: _installer("find out which copy of the site is the right one"),
    Remedy.PULL_LOGS: Advice("The log shows what has arrived from the doors.", "/log"),
    Remedy.PURGE: _installer("purge what is due"),
    Remedy.PUSH: Advice("The doors get this by themselves once they answer.", "/"),
    Remedy.REINSTATE: Advice("Only an admin can reinstate them."),
    Remedy.REKEY: _installer("change the site's key"),
    Remedy.REMOVE_PALM: Advice("First remove one of their palms, on their page."),
    Remedy.REPAIR: _installer("repair the site"),
    Remedy.REPEAT: Advice("Put that right, and try again."),
    Remedy.REPLACE_DOOR: _installer("replace the reader's SD card"),
    Remedy.RESTORE: _installer("restore a backup"),
    Remedy.RESUME_REKEY: _installer("finish changing the site's key"),
    Remedy.REVOKE: Advice("To keep someone out, revoke them on their page."),
    Remedy.REWIRE_RING: _installer("rewire the reader's light, so that it refuses photographs"),
    Remedy.SAY_CROPPED: Advice("Use photographs that show the whole hand."),
    Remedy.SEND_STICK: _installer("update that door by USB stick"),
    Remedy.SET_MODE: Advice("An admin can change what the door asks for, on its page."),
    Remedy.SET_TIME_ZONE: _installer("set the site's time zone"),
    Remedy.SETTLE_REVOCATION: Advice("Revoke or reinstate them to settle it."),
    Remedy.SYNC: Advice("The door gets it as soon as it answers. Check its power and network."),
    Remedy.TAKE_OVER: _installer("move the door to this site"),
    Remedy.TEST_RING: _installer("test the reader's light"),
    Remedy.TRAIN: _installer("train the site's model again"),
    Remedy.TRUST_NAMES: Advice("Say who each row is, or accept the names as they stand."),
    Remedy.UPGRADE_DOOR: _installer("upgrade the door"),
}
