"""The calls of the API."""

from __future__ import annotations

from typing import Any

from pegbar.transport import Method, Response
from pegbar.v1 import admin_service_pb2 as admin
from pegbar.v1 import animation_service_pb2 as animation
from pegbar.v1 import edit_service_pb2 as edit
from pegbar.v1 import evaluation_service_pb2 as evaluation
from pegbar.v1 import file_service_pb2 as files
from pegbar.v1 import ghost_service_pb2 as ghost
from pegbar.v1 import history_service_pb2 as history
from pegbar.v1 import library_service_pb2 as library
from pegbar.v1 import playback_service_pb2 as playback
from pegbar.v1 import review_service_pb2 as review
from pegbar.v1 import search_service_pb2 as search
from pegbar.v1 import team_service_pb2 as team
from pegbar.v1 import timeline_service_pb2 as timeline
from pegbar.v1 import tool_service_pb2 as tool


def _method(response: type[Response]) -> Method[Response]:
    """Each file holds one service, and each reply belongs to one call."""
    (service,) = response.DESCRIPTOR.file.services_by_name.values()
    descriptor: Any = service.methods_by_name[response.__name__.removesuffix("Response")]
    return Method(descriptor, response)


GET_DATA_BLOCK = _method(library.GetDataBlockResponse)
LIST_DATA_BLOCKS = _method(library.ListDataBlocksResponse)
GET_BINDING = _method(library.GetBindingResponse)
LIST_JOINTS = _method(library.ListJointsResponse)
LIST_LIBRARIES = _method(library.ListLibrariesResponse)
LIST_VERSIONS = _method(library.ListVersionsResponse)
LIST_USERS = _method(library.ListUsersResponse)
LIST_LINKS = _method(library.ListLinksResponse)
LIST_ORPHANS = _method(library.ListOrphansResponse)
LIST_TRASH = _method(library.ListTrashResponse)
GET_PREVIEW = _method(library.GetPreviewResponse)
SEARCH = _method(search.SearchResponse)
SEARCH_MOTION = _method(search.SearchMotionResponse)
LIST_SLOTS = _method(animation.ListSlotsResponse)
LIST_LAYERS = _method(animation.ListLayersResponse)
LIST_STRIPS = _method(animation.ListStripsResponse)
LIST_CHANNELS = _method(animation.ListChannelsResponse)
LIST_CHANNEL_SETS = _method(animation.ListChannelSetsResponse)
LIST_NAMED_RANGES = _method(animation.ListNamedRangesResponse)
LIST_EVENTS = _method(animation.ListEventsResponse)
LIST_KEYS = _method(animation.ListKeysResponse)
FIND_EVENTS = _method(timeline.FindEventsResponse)
SUMMARIZE_KEYS = _method(timeline.SummarizeKeysResponse)
COMMIT = _method(edit.CommitResponse)
UNDO = _method(edit.UndoResponse)
REDO = _method(edit.RedoResponse)
TRY_EDITS = _method(tool.TryEditsResponse)
CHECK_MOTION = _method(tool.CheckMotionResponse)
FIND_TRANSITIONS = _method(tool.FindTransitionsResponse)
MAP_JOINTS = _method(tool.MapJointsResponse)
EVALUATE = _method(evaluation.EvaluateResponse)
STREAM_POSES = _method(evaluation.StreamPosesResponse)
SAMPLE_SHUTTER = _method(evaluation.SampleShutterResponse)
GET_GHOSTS = _method(ghost.GetGhostsResponse)
STREAM_GHOSTS = _method(ghost.StreamGhostsResponse)
GET_TRAILS = _method(ghost.GetTrailsResponse)
DIFF = _method(review.DiffResponse)
LIST_IMPACTS = _method(review.ListImpactsResponse)
EXPLAIN = _method(review.ExplainResponse)
EVALUATE_PLAYBACK = _method(playback.EvaluatePlaybackResponse)
STREAM_PLAYBACK = _method(playback.StreamPlaybackResponse)
UPLOAD_PIECE = _method(files.UploadPieceResponse)
IMPORT_FILES = _method(files.ImportFilesResponse)
FIND_IMPORTS = _method(files.FindImportsResponse)
EXPORT_FILE = _method(files.ExportFileResponse)
GET_MODEL = _method(files.GetModelResponse)
EXPORT_BUNDLE = _method(files.ExportBundleResponse)
IMPORT_BUNDLE = _method(files.ImportBundleResponse)
LIST_HISTORY = _method(history.ListHistoryResponse)
BLAME_KEYS = _method(history.BlameKeysResponse)
GET_UNDO_STATE = _method(history.GetUndoStateResponse)
WATCH = _method(history.WatchResponse)
GET_CALLER = _method(team.GetCallerResponse)
GET_TEAM = _method(team.GetTeamResponse)
ACQUIRE_LOCK = _method(team.AcquireLockResponse)
RELEASE_LOCK = _method(team.ReleaseLockResponse)
SET_PRESENCE = _method(team.SetPresenceResponse)
CLEAR_PRESENCE = _method(team.ClearPresenceResponse)
CREATE_TOKEN = _method(admin.CreateTokenResponse)
LIST_TOKENS = _method(admin.ListTokensResponse)
REVOKE_TOKEN = _method(admin.RevokeTokenResponse)
PRUNE_HISTORY = _method(admin.PruneHistoryResponse)
