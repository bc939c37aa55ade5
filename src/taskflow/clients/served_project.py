"""Which project a server entry may lead our hooks and commands to. A clone can bring the entry, and name any folder."""

from collections.abc import Mapping
from pathlib import Path

from taskflow.clients.adapter import Client
from taskflow.clients.launch import Launch
from taskflow.model.errors import Refused, TaskflowError
from taskflow.store.discovery import find_project
from taskflow.store.repository import Repository, is_tracked


class UntrustedFolder(Refused):
    pass


def served_root(client: Client, launch: Launch, folder: Path, environment: Mapping[str, str]) -> Path:
    """The root of the project that `launch`, the client's entry for `folder`, names."""
    folder, root = folder.resolve(), launch.project(environment, folder).root
    if root.is_relative_to(folder) or root == find_project(None, environment, folder).root:
        return root
    places = (folder, *folder.parents)
    place = next((place for place in places if client.server_entry(place, environment, inherited=False)), folder)
    repository = Repository.holding(place)
    if (
        repository is None
        or any(map(root.is_relative_to, repository.work_trees()))
        or _is_users_choice(client, repository, place, launch.file, environment)
    ):
        return root
    raise UntrustedFolder(
        f"the committed {launch.file} names {root}, outside this repository, so hooks and init don't follow it"
    )


def _is_users_choice(
    client: Client, repository: Repository, place: Path, name: str, environment: Mapping[str, str]
) -> bool:
    """Whether git has no such file, or has a version that names no project. Other edits, as by `init`, don't count."""
    import tempfile

    file = place / name
    try:
        if not is_tracked(file):
            return True
        if file.is_symlink():
            return False
        text = repository.run("cat-file", "--filters", f":0:{file.relative_to(repository.top).as_posix()}")
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text.encode(errors="surrogateescape"))
            committed = client.server_entry(Path(folder), environment, inherited=False)
    except TaskflowError:
        return False
    return committed is None or not committed.names_project
