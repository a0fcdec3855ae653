"""MovieLens by name. Its terms forbid redistribution, so it is downloaded once to the user's cache."""

import ssl
import zipfile
from dataclasses import dataclass
from pathlib import Path

from recloop.core.errors import InputError


@dataclass(frozen=True)
class Dataset:
    url: str
    sha256: str
    ratings: str  # paths inside the archive
    items: str


NAMED = {
    "ml-100k": Dataset(
        "https://files.grouplens.org/datasets/movielens/ml-100k.zip",
        "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
        "ml-100k/u.data",
        "ml-100k/u.item",
    ),
    "ml-1m": Dataset(
        "https://files.grouplens.org/datasets/movielens/ml-1m.zip",
        "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
        "ml-1m/ratings.dat",
        "ml-1m/movies.dat",
    ),
}


def fetch_dataset(name: str) -> tuple[Path, Path]:
    """The ratings file and the item file of a named data set."""
    import pooch
    from filelock import FileLock

    if name not in NAMED:
        raise InputError(f"no data set is called {name!r}; there are {', '.join(NAMED)}")
    dataset = NAMED[name]
    cache = Path(pooch.os_cache("recloop"))
    unzip = pooch.Unzip([dataset.ratings, dataset.items], extract_dir=".")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / f"{name}.lock"):  # workers must not read what another is still unpacking
            pooch.retrieve(dataset.url, f"sha256:{dataset.sha256}", f"{name}.zip", cache, processor=unzip)
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{name}: {_cause(error, cache)}. Get {dataset.url} another way, such as a browser or a colleague, "
            f"and save it as {cache / f'{name}.zip'}, where its checksum will be checked; "
            f"or unzip it and set `catalogue.path` to its folder {Path(dataset.ratings).parent}"
        ) from error
    return cache / dataset.ratings, cache / dataset.items


def _cause(error: BaseException, cache: Path) -> str:
    """The first fault in the chain: the libraries between wrap it in long messages of their own."""
    if not isinstance(error, OSError):
        return "the download failed its checksum, so it is not the published file"
    while not isinstance(error, ssl.SSLError) and (earlier := error.__cause__ or error.__context__):
        error = earlier
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"the download failed because the server's certificate was refused ({error.verify_message})"
    return f"the download to {cache} failed ({' '.join(str(error).split())[:200]})"
