#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

// Containers that live in the flight record. All zeros is the empty state, so only pages in use are ever
// touched. They take no lock and call nothing. The readers stay in bounds whatever a dying process left.
namespace inquest::flight {

using Word = std::uint64_t;

constexpr Word mix(Word hash, Word value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

// From zero to `last`. Handles and addresses come at even steps, which the top bits spread with few
// collisions.
constexpr std::uint32_t bucket_of(Word key, std::uint32_t last) {
  return (mix(0, key) >> 32) * (last + Word{1}) >> 32;
}

// Values by a key that is not zero.
template <typename Value, std::uint32_t Capacity>
class Table {
 public:
  struct Entry {
    Word key;  // zero while free
    std::uint32_t next;
    Value value;
  };

  [[gnu::always_inline]] Value* find(Word key) {
    const std::uint32_t link = *link_to(key);
    return link == 0 ? nullptr : &entries_[link - 1].value;
  }

  // The key's place among the entries; Capacity if it has none.
  [[nodiscard]] std::uint32_t place_of(Word key) {
    const std::uint32_t link = *link_to(key);
    return link == 0 ? Capacity : link - 1;
  }

  // The same for a reader that holds no lock. While another thread changes the
  // table it may miss the key, or give a place that no longer has it.
  [[gnu::always_inline]] [[nodiscard]] std::uint32_t glimpse(Word key) const {
    std::uint32_t link = racy(buckets_[bucket_of(key, racy(mask_))]);
    for (int steps = 0; link != 0 && steps < 32; link = racy(entries_[link - 1].next), ++steps) {
      if (has_key_at(link - 1, key)) return link - 1;
    }
    return Capacity;
  }
  [[nodiscard]] bool has_key_at(std::uint32_t place, Word key) const {
    return racy(entries_[place].key) == key;
  }

  // The key's value, which holds leftovers if the key is new. Null if the table is full.
  [[gnu::always_inline]] Value* insert(Word key) {
    if (Value* known = find(key)) return known;
    std::uint32_t link = free_;
    if (link != 0) {
      free_ = entries_[link - 1].next;
    } else if (used_ == Capacity) {
      overflowed_ = true;
      return nullptr;
    } else {
      if (used_ > mask_) grow();
      link = ++used_;
    }
    entries_[link - 1].key = key;
    chain(link);
    ++size_;
    return &entries_[link - 1].value;
  }

  void erase(Word key) {
    std::uint32_t* place = link_to(key);
    const std::uint32_t link = *place;
    if (link == 0) return;
    Entry& entry = entries_[link - 1];
    *place = entry.next;
    entry.key = 0;
    entry.next = free_;
    free_ = link;
    --size_;
  }

  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] bool overflowed() const { return overflowed_ != 0; }

  // Free entries are among them.
  [[nodiscard]] std::span<const Entry> entries() const {
    return {entries_.data(), std::min(used_, Capacity)};
  }

 private:
  static_assert((Capacity & (Capacity - 1)) == 0);

  template <typename Number>
  static Number racy(const Number& number) {
    return __atomic_load_n(&number, __ATOMIC_RELAXED);
  }

  std::uint32_t& bucket(Word key) { return buckets_[bucket_of(key, mask_)]; }

  std::uint32_t* link_to(Word key) {
    std::uint32_t* place = &bucket(key);
    while (*place != 0 && entries_[*place - 1].key != key) place = &entries_[*place - 1].next;
    return place;
  }

  void chain(std::uint32_t link) {
    std::uint32_t& head = bucket(entries_[link - 1].key);
    entries_[link - 1].next = head;
    head = link;
  }

  // Called only when no entry is free.
  [[gnu::noinline]] void grow() {
    mask_ = std::min(Capacity - 1, std::max(255U, (mask_ * 4) + 3));
    std::fill_n(buckets_.begin(), mask_ + 1, 0);
    for (std::uint32_t link = 1; link <= used_; ++link) chain(link);
  }

  // A link is an index plus one.
  std::uint32_t used_;
  std::uint32_t size_;
  std::uint32_t free_;
  std::uint32_t mask_;
  std::uint32_t overflowed_;
  std::array<std::uint32_t, Capacity> buckets_;
  std::array<Entry, Capacity> entries_;
};

// The latest values.
template <typename Value, std::uint32_t Capacity>
class Ring {
 public:
  Value& push() { return values_[total_++ % Capacity]; }
  Value& newest() { return values_[(total_ - 1) % Capacity]; }

  [[nodiscard]] std::uint64_t total() const { return total_; }
  [[nodiscard]] std::uint64_t size() const { return std::min<std::uint64_t>(total_, Capacity); }

  // Age 0 is the newest.
  Value& at_age(std::uint64_t age) { return values_[(total_ - 1 - age) % Capacity]; }
  [[nodiscard]] const Value& at_age(std::uint64_t age) const {
    return values_[(total_ - 1 - age) % Capacity];
  }

 private:
  std::uint64_t total_;
  std::array<Value, Capacity> values_;
};

}  // namespace inquest::flight
