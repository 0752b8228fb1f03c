"""The tool's signing key. It is a file beside the log, so that no copy of the log has it."""

import os
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import RSAKey

from engine.log.errors import StorageError

_MESSAGE_SECONDS = 300
_EARLY_SECONDS = 5  # a platform whose clock is behind refuses what is issued in its future


class OwnKey:
    """Made when it is first needed, and readable by its owner alone."""

    def __init__(self, log_path: Path) -> None:
        self.path = Path(f"{log_path.resolve()}.lti-key")

    @cached_property
    def _key(self) -> RSAKey:
        try:
            if not self.path.exists():
                self._create()
            elif (mode := self.path.stat().st_mode) & 0o077:
                self.path.chmod(mode & 0o700)
            return RSAKey.import_key(self.path.read_bytes())
        except (OSError, ValueError, JoseError) as error:
            raise StorageError(
                f"The key {self.path.name} beside the log cannot be read or made. "
                "If it is damaged, delete it to get a new one."
            ) from error

    def _create(self) -> None:
        with NamedTemporaryFile(dir=self.path.parent) as draft:
            draft.write(RSAKey.generate_key(2048).as_pem(private=True))
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):  # another worker was first, and its key stands
                os.link(draft.name, self.path)

    def key_set(self) -> dict[str, Any]:
        """The public half."""
        usage = {"kid": self._key.thumbprint(), "alg": "RS256", "use": "sig"}
        return {"keys": [self._key.as_dict(private=False) | usage]}

    def sign(self, claims: dict[str, Any]) -> str:
        issued = int(time.time()) - _EARLY_SECONDS
        times = {"iat": issued, "exp": issued + _MESSAGE_SECONDS}
        return jwt.encode(
            {"alg": "RS256", "kid": self._key.thumbprint()}, claims | times, self._key
        )
