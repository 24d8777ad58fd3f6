// The frame of every binary file of ours, which can be written as a stream:
//
//   magic[8] version:u64 | bulk | sections | bulk end:u64, checksum of the sections:u64, length:u64
//
// Sections are named byte strings, mapped and checked when the file is opened. The bulk is too
// large for that, so whoever owns it checks each part as it is read. Those parts are copied, not
// mapped: a few scattered bytes would cost a page fault each, and keep many pages resident.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <memory>

#include "error.h"
#include "hash.h"

namespace moses_ff {

struct FileFormat {
  const char* magic;
  uint64_t oldest_version, version;  // that we read
  const char* description;
};

typedef std::map<std::string, std::string> Sections;

const size_t kFileHeaderSize = 16;

inline std::string file_header(const FileFormat& format) {
  std::string header(format.magic, 8);
  append(header, format.version);
  return header;
}

inline std::string file_trailer(uint64_t bulk_end, const Sections& sections) {
  std::string trailer;
  for (const auto& section : sections) {
    append_sized(trailer, section.first);
    append_sized(trailer, section.second);
  }
  const uint64_t checksum = hash_bytes(trailer);
  append(trailer, bulk_end);
  append(trailer, checksum);
  append<uint64_t>(trailer, bulk_end + trailer.size() + sizeof(uint64_t));
  return trailer;
}

class BinaryFile {
 public:
  // Maps the file at `path`.
  BinaryFile(const FileFormat& format, const std::string& path) : name_(path) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) throw InputError(path + ": " + std::strerror(errno));
    struct stat status;
    const size_t size = fstat(descriptor, &status) ? 0 : status.st_size;
    void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    const bool is_mapped = start != MAP_FAILED;
    owner_.reset(start, [=](void*) {
      if (is_mapped) munmap(start, size);
      close(descriptor);
    });
    if (is_mapped) bytes_ = Bytes(static_cast<const char*>(start), size);
    descriptor_ = descriptor;
    read_frame(format);
  }

  // Reads `bytes`, which `owner` keeps alive.
  BinaryFile(const FileFormat& format, const std::string& name, Bytes bytes,
             std::shared_ptr<void> owner)
      : name_(name), owner_(owner), bytes_(bytes) {
    read_frame(format);
  }

  const std::string& name() const { return name_; }
  uint64_t checksum() const { return checksum_; }

  uint64_t bulk_end() const { return bulk_end_; }

  // The bulk's bytes at this offset in the file. They may be put into `buffer`, of that size.
  const char* read_bulk(uint64_t offset, size_t size, char* buffer) const {
    require(offset <= bulk_end_ && size <= bulk_end_ - offset);
    if (descriptor_ < 0) return bytes_.data + offset;
    for (size_t done = 0; done < size;) {
      const ssize_t count = pread(descriptor_, buffer + done, size - done, offset + done);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw InputError(name_ + ": " + std::strerror(errno));
      require(count > 0);
      done += count;
    }
    return buffer;
  }

  bool has_section(const std::string& name) const { return sections_.count(name); }

  Bytes section(const std::string& name) const {
    const auto found = sections_.find(name);
    require(found != sections_.end());
    return found->second;
  }

  // The section's bytes, which need not be aligned.
  template <class T>
  const char* array(const std::string& name, size_t count) const {
    require(section(name).size == count * sizeof(T));
    return section(name).data;
  }

  template <class T>
  T value(const std::string& name) const {
    return load<T>(array<T>(name, 1));
  }

  void require(bool intact) const {
    if (!intact) throw InputError(name_ + " is damaged or incomplete; make it again");
  }

 private:
  void read_frame(const FileFormat& format) {
    const size_t kEndSize = 3 * sizeof(uint64_t);
    if (bytes_.size < 8 || std::memcmp(bytes_.data, format.magic, 8) != 0) {
      throw InputError(name_ + " is not a " + format.description);
    }
    require(bytes_.size >= kFileHeaderSize + kEndSize);
    const uint64_t version = load<uint64_t>(bytes_.data + 8);
    if (version < format.oldest_version || version > format.version) {
      throw InputError(name_ + " has format version " + std::to_string(version) +
                       ", but this moses-ff reads up to version " + std::to_string(format.version));
    }
    const char* end = bytes_.end() - kEndSize;
    bulk_end_ = load<uint64_t>(end);
    checksum_ = load<uint64_t>(end + 8);
    require(load<uint64_t>(end + 16) == bytes_.size);
    require(bulk_end_ >= kFileHeaderSize && bulk_end_ <= bytes_.size - kEndSize);
    const char* at = bytes_.data + bulk_end_;
    require(hash_bytes(Bytes(at, end - at)) == checksum_);
    while (at != end) {
      const std::string name = read_sized(at, end).str();
      sections_[name] = read_sized(at, end);
    }
  }

  Bytes read_sized(const char*& at, const char* end) const {
    require(end - at >= 8 && load<uint64_t>(at) <= static_cast<uint64_t>(end - at - 8));
    const Bytes bytes(at + 8, load<uint64_t>(at));
    at = bytes.end();
    return bytes;
  }

  std::string name_;
  std::shared_ptr<void> owner_;
  int descriptor_ = -1;
  Bytes bytes_;
  uint64_t bulk_end_;
  uint64_t checksum_;
  std::map<std::string, Bytes> sections_;
};

}  // namespace moses_ff
