#include "tests/e2e/cpp/server_test_base.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>

namespace pegbar::client {

namespace fs = std::filesystem;

void ServerTestBase::SetUp() {
  for (const char* name : {"PEGBAR_TOKEN", "PEGBAR_CA_FILE", "PEGBAR_LIBRARY"}) unsetenv(name);
  std::string pattern = fs::temp_directory_path() / "pegbar-cpp-XXXXXX";
  ASSERT_NE(mkdtemp(pattern.data()), nullptr);
  folder_ = pattern;
  StartServer();
  client_ = Connect({.author = "tester"});
}

void ServerTestBase::TearDown() {
  client_.reset();
  if (server_ > 0) {
    EXPECT_EQ(StopServer(SIGTERM), 0) << "The server did not exit cleanly.";
  }
  fs::remove_all(folder_);
}

void ServerTestBase::StartServer(const std::vector<std::string>& flags) {
  const std::string data = folder_ / "library";
  const std::string program = fs::read_symlink("/proc/self/exe").parent_path() / "../bin/pegbard";
  std::vector<const char*> arguments = {"pegbard",  "serve",          "--data", data.c_str(),
                                        "--listen", address_.c_str(), "--http", "127.0.0.1:0"};
  arguments.push_back("--log-level=error");
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());
  arguments.push_back(nullptr);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::runtime_error("Cannot make a pipe.");
  server_ = fork();
  if (server_ == 0) {
    // A test that crashes takes its server along.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDOUT_FILENO);
    execv(program.c_str(), const_cast<char* const*>(arguments.data()));
    _exit(127);
  }
  close(ends[1]);
  server_output_ = ends[0];
  std::string line;
  for (char c = 0; read(server_output_, &c, 1) == 1 && c != '\n';) line += c;
  const std::string ready = "ready grpc=";
  if (!line.starts_with(ready)) throw std::runtime_error(program + " did not start.");
  address_ = line.substr(ready.size(), line.rfind(' ') - ready.size());
}

int ServerTestBase::StopServer(int signal) {
  int status = -1;
  kill(server_, signal);
  waitpid(std::exchange(server_, 0), &status, 0);
  close(server_output_);
  return status;
}

Client ServerTestBase::Connect(ClientOptions options) const {
  options.address = address_;
  options.timeout = kPatience;
  return Client(std::move(options));
}

fs::path ServerTestBase::WriteFile(const std::string& name, const std::string& contents) const {
  fs::path path = folder_ / name;
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

fs::path ServerTestBase::WriteReach() const {
  std::string text = R"(HIERARCHY
ROOT Hips
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Yrotation Xrotation
  JOINT LeftArm
  {
    OFFSET 0 2 0
    CHANNELS 3 Zrotation Yrotation Xrotation
    JOINT LeftHand
    {
      OFFSET 3 0 0
      CHANNELS 3 Zrotation Yrotation Xrotation
      End Site
      {
        OFFSET 1 0 0
      }
    }
  }
}
MOTION
Frames: 21
Frame Time: 0.04
)";
  for (int frame = 0; frame <= 20; ++frame) {
    text += std::to_string(frame) + " 0 0 0 0 0 0 0 0 0 0 0\n";
  }
  return WriteFile("reach.bvh", text);
}

}  // namespace pegbar::client
