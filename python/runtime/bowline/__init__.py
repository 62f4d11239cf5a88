"""The Bowline protocol. Generated modules import it as `_rt.bowline`."""

from .client import AsyncClientBase as AsyncClientBase
from .client import AsyncResource as AsyncResource
from .client import SyncClientBase as SyncClientBase
from .client import SyncResource as SyncResource
from .credentials import Credentials as Credentials
from .options import BowlineOptions as BowlineOptions
from .options import RequestOptions as RequestOptions
from .task_handles import AsyncTask as AsyncTask
from .task_handles import Task as Task
from .transport import BowlineTransport as BowlineTransport
