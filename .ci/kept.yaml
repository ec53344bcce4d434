# For buf: what later releases must keep, which is the API and the stored format.
version: v2
modules:
  - path: proto
  - path: server/model
