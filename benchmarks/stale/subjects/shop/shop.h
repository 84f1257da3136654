#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace shop {

enum class Tier { kGuest, kMember, kGold };

struct Item {
  std::string name;
  int cents = 0;
  int quantity = 1;
};

class Discount {
 public:
  virtual ~Discount() = default;
  virtual int Apply(int cents) const { return cents; }
};

class PercentOff : public Discount {
 public:
  explicit PercentOff(int percent) : percent_(percent) {}
  int Apply(int cents) const override { return cents - cents * percent_ / 100; }

 private:
  int percent_;
};

class Mailer {
 public:
  virtual ~Mailer() = default;
  virtual void Send(const std::string& text) = 0;
};

class Cart {
 public:
  explicit Cart(std::unique_ptr<Discount> discount) : discount_(std::move(discount)) {}
  Cart& Add(const Item& item);
  int Total();
  void Checkout(Mailer& mailer);

 private:
  int Subtotal() const;

  std::unique_ptr<Discount> discount_;
  std::vector<Item> items_;
};

int Shipping(Tier tier, double kilos);
int NextOrderNumber();

}  // namespace shop
