#ifndef PEGBAR_TESTS_E2E_CPP_SERVER_TEST_BASE_H_
#define PEGBAR_TESTS_E2E_CPP_SERVER_TEST_BASE_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "pegbar/client/client.h"

namespace pegbar::client {

// Only so that a hang ends in a failure.
inline constexpr absl::Duration kPatience = absl::Seconds(60);

// The value, or else the test fails here.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

template <typename T>
v1::ErrorReason Refusal(const absl::StatusOr<T>& result) {
  return ReasonOf(result.status());
}

// Gives each test a real server with an empty library.
class ServerTestBase : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  // On the same library and address as before.
  void StartServer(const std::vector<std::string>& flags = {});
  // Returns the status from waitpid.
  int StopServer(int signal);

  // Fills in the address and the timeout.
  Client Connect(ClientOptions options = {}) const;
  const Client& client() const { return *client_; }
  // Drops client(). A stopping server waits some seconds for a connection that nobody reads.
  void Disconnect() { client_.reset(); }
  const std::string& address() const { return address_; }

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path WriteFile(const std::string& name, const std::string& contents) const;
  // The clip "reach": at frame f, from 0 to 20, Hips is at (f, 0, 0), LeftArm 2 above it and
  // LeftHand 3 further along x.
  std::filesystem::path WriteReach() const;
  void ImportReach() const { Must(client().Import({WriteReach()})); }

 private:
  std::filesystem::path folder_;
  std::string address_ = "127.0.0.1:0";
  pid_t server_ = 0;
  int server_output_ = -1;
  std::optional<Client> client_;
};

}  // namespace pegbar::client

#endif  // PEGBAR_TESTS_E2E_CPP_SERVER_TEST_BASE_H_
