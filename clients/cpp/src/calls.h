#ifndef PEGBAR_CLIENTS_CPP_SRC_CALLS_H_
#define PEGBAR_CLIENTS_CPP_SRC_CALLS_H_

#include <utility>

#include "clients/cpp/src/connection.h"
#include "clients/cpp/src/status.h"
#include "pegbar/client/client.h"

// Unary calls, and lists that come in pages.
namespace pegbar::client {

template <typename Reply>
absl::StatusOr<Reply> Call(const Connection& connection, const google::protobuf::Message& request) {
  Reply reply;
  RETURN_IF_ERROR(connection.Call(request, reply));
  return reply;
}

// A read whose request has its ReadOptions, to which this adds the working library.
template <typename Reply, typename Request>
absl::StatusOr<Reply> Read(const Connection& connection, Request request) {
  *request.mutable_read() = connection.Reading(request.read());
  return Call<Reply>(connection, request);
}

// For a read that is more than one unary call. `attempt` returns a StatusOr.
template <typename Attempt>
auto Retrying(const Connection& connection, const Attempt& attempt) {
  decltype(attempt()) result;
  connection
      .Retry([&](absl::Time /*deadline*/) {
        result = attempt();
        return result.status();
      })
      .IgnoreError();
  return result;
}

// Hands each page to `take`, which may move from any field but the token.
template <typename Reply, typename Request, typename Take>
absl::Status ForEachPage(const Connection& connection, Request& request,
                         const v1::ReadOptions& read, const Take& take) {
  *request.mutable_read() = connection.Reading(read);
  if constexpr (requires { request.page_size(); }) {
    request.set_page_size(connection.options().page_size);
  }
  do {
    Reply page;
    RETURN_IF_ERROR(connection.Call(request, page));
    take(page);
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return absl::OkStatus();
}

// The first page, to which `join(page, all)` has added each later one.
template <typename Reply, typename Request, typename Join>
absl::StatusOr<Reply> JoinPages(const Connection& connection, Request& request,
                                const v1::ReadOptions& read, const Join& join) {
  Reply all;
  RETURN_IF_ERROR(ForEachPage<Reply>(connection, request, read, [&](Reply& page) {
    if (request.page_token().empty()) {
      all.Swap(&page);
      page.mutable_next_page_token()->swap(*all.mutable_next_page_token());
    } else {
      join(page, all);
    }
  }));
  return all;
}

template <typename Request, typename Reply, typename Item>
absl::StatusOr<Listing<Item>> ListAll(const Connection& connection, Request& request,
                                      const v1::ReadOptions& read,
                                      google::protobuf::RepeatedPtrField<Item>* (Reply::*items)()) {
  Listing<Item> listing;
  RETURN_IF_ERROR(ForEachPage<Reply>(connection, request, read, [&](Reply& page) {
    listing.revision = page.revision();
    for (Item& item : *(page.*items)()) listing.items.push_back(std::move(item));
  }));
  return listing;
}

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENTS_CPP_SRC_CALLS_H_
