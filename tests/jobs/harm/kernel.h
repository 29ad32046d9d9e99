#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

// A figure of /proc/self/status.
inline long kilobytes_of(const char* name) {
  char line[256] = "";
  std::FILE* status = std::fopen("/proc/self/status", "r");
  while (std::fgets(line, sizeof line, status) && std::strncmp(line, name, std::strlen(name)) != 0) continue;
  std::fclose(status);
  return std::strtol(line + std::strlen(name) + 1, nullptr, 10);
}
