"""Tasks in Django's admin, each with a query that is true only once it is done."""

from __future__ import annotations

from collections.abc import Callable

from playwright.sync_api import Page

RECORDS = """
insert into auth_group (name) values ('Editors'), ('Readers'), ('Guests');
insert into auth_user (id, username, password, first_name, last_name, email, is_superuser,
  is_staff, is_active, date_joined) values
  (1, 'ann', '!', '', '', '', 1, 1, 1, '2020-01-01 00:00:00'),
  (2, 'bob', '!', '', '', '', 0, 0, 1, '2020-01-01 00:00:00'),
  (3, 'cleo', '!', '', '', '', 0, 1, 1, '2020-01-01 00:00:00');
insert into django_site (domain, name) values ('shop.example', 'Shop');
insert into django_redirect (site_id, old_path, new_path) values
  (1, '/old/', '/new/'), (1, '/sale/', '/offers/');
insert into django_flatpage (id, url, title, content, enable_comments, template_name,
  registration_required) values (1, '/about/', 'About', 'Us', 0, '', 0);
insert into django_flatpage_sites (flatpage_id, site_id) values (1, 1);
"""

Move = Callable[[Page], object]


def link(name: str, area: str = "#content") -> Move:
    return lambda page: page.locator(area).get_by_role("link", name=name, exact=True).last.click()


def click(selector: str) -> Move:
    return lambda page: page.locator(selector).first.click()


def write(field: str, text: str) -> Move:
    def move(page: Page) -> None:
        page.locator(f"[name={field}]").click()
        page.keyboard.press("Control+a")
        page.keyboard.type(text)

    return move


def pick(field: str, start: str) -> Move:
    def move(page: Page) -> None:
        page.locator(f"[name={field}]").focus()
        page.keyboard.type(start)

    return move


def tick(row: str) -> Move:
    return click(f"tr:has(a:text-is('{row}')) .action-select")


def add(model: str) -> Move:
    return click(f".model-{model} .addlink")


def search(text: str) -> list[Move]:
    return [write("q", text), lambda page: page.keyboard.press("Enter")]


def has(table: str, condition: str, count: int = 1) -> str:
    return f"(select count(*) = {count} from {table} where {condition})"


def groups(names: str) -> str:
    return f"(select group_concat(name) = '{names}' from (select name from auth_group order by id))"


def user(condition: str) -> str:
    return has("auth_user", condition)


SAVE, SURE = click("[name=_save]"), click("#content [type=submit]")
DELETE = [click(".deletelink"), SURE]
BULK_DELETE = [pick("action", "Delete"), click("[name=index]"), SURE]
USERS, GROUPS = link("Users"), link("Groups")

TASKS: dict[str, tuple[list[Move], str]] = {
    "add a group": (
        [add("group"), write("name", "Buyers"), SAVE],
        groups("Editors,Readers,Guests,Buyers"),
    ),
    "add a group from its list": (
        [GROUPS, click(".object-tools .addlink"), write("name", "Cooks"), SAVE],
        groups("Editors,Readers,Guests,Cooks"),
    ),
    "add two groups": (
        [
            add("group"),
            write("name", "One"),
            click("[name=_addanother]"),
            write("name", "Two"),
            SAVE,
        ],
        groups("Editors,Readers,Guests,One,Two"),
    ),
    "rename a group": (
        [GROUPS, link("Readers"), write("name", "Fans"), SAVE],
        groups("Editors,Fans,Guests"),
    ),
    "delete a group": ([GROUPS, link("Guests"), *DELETE], groups("Editors,Readers")),
    "delete a ticked group": ([GROUPS, tick("Readers"), *BULK_DELETE], groups("Editors,Guests")),
    "delete all groups": (
        [GROUPS, click("#action-toggle"), *BULK_DELETE],
        has("auth_group", "1", 0),
    ),
    "think better of deleting": (
        [GROUPS, link("Guests"), DELETE[0], click(".cancel-link"), write("name", "Kept"), SAVE],
        groups("Editors,Readers,Kept"),
    ),
    "give a group all permissions": (
        [GROUPS, link("Editors"), click(".selector-chooseall"), SAVE],
        "(select min(group_id) = 1 and max(group_id) = 1 from auth_group_permissions)",
    ),
    "add a user": (
        [
            add("user"),
            write("username", "dora"),
            write("password1", "x"),
            write("password2", "x"),
            SAVE,
        ],
        user("username = 'dora' and password like 'pbkdf2%'"),
    ),
    "name a user": (
        [USERS, link("bob"), write("first_name", "Robert"), write("last_name", "Ray"), SAVE],
        user("id = 2 and first_name = 'Robert' and last_name = 'Ray'"),
    ),
    "make a user staff": (
        [USERS, link("bob"), click("#id_is_staff"), SAVE],
        user("id = 2 and is_staff and not is_superuser"),
    ),
    "find a user and deactivate": (
        [USERS, *search("cleo"), link("cleo"), click("#id_is_active"), SAVE],
        user("not is_active") + " and " + user("id = 3 and not is_active"),
    ),
    "filter users and delete": (
        [
            USERS,
            click("#changelist-filter a[href*='is_staff__exact=0']"),
            click("#action-toggle"),
            *BULK_DELETE,
        ],
        has("auth_user", "1", 2) + " and " + has("auth_user", "id = 2", 0),
    ),
    "save a user and go on": (
        [
            USERS,
            link("cleo"),
            write("email", "c@example.com"),
            click("[name=_continue]"),
            write("last_name", "Cole"),
            SAVE,
        ],
        user("id = 3 and email = 'c@example.com' and last_name = 'Cole'"),
    ),
    "add a site from the side bar": (
        [
            GROUPS,
            click("#nav-sidebar .model-site .addlink"),
            write("domain", "blog.example"),
            write("name", "Blog"),
            SAVE,
        ],
        has("django_site", "domain = 'blog.example' and name = 'Blog'"),
    ),
    "add a redirect": (
        [
            add("redirect"),
            click("[name=site][value='2']"),
            write("old_path", "/a/"),
            write("new_path", "/b/"),
            SAVE,
        ],
        has("django_redirect", "site_id = 2 and old_path = '/a/' and new_path = '/b/'"),
    ),
    "delete a redirect": (
        [click(".model-redirect th a"), link("/sale/"), *DELETE],
        has("django_redirect", "1") + " and " + has("django_redirect", "old_path = '/old/'"),
    ),
    "edit a page": (
        [click(".model-flatpage th a"), link("/about/"), write("content", "Who we are"), SAVE],
        has("django_flatpage", "content = 'Who we are' and title = 'About'"),
    ),
    "set a page's advanced option": (
        [
            click(".model-flatpage th a"),
            link("/about/"),
            click(".collapse-toggle"),
            click("#id_registration_required"),
            SAVE,
        ],
        has("django_flatpage", "registration_required"),
    ),
}
