#include "shop.h"

#include <cmath>
#include <numeric>

namespace shop {
namespace {

constexpr int kCentsPerKilo = 120;
int last_order = 0;

int WholeKilos(double kilos) { return static_cast<int>(std::ceil(kilos)); }

}  // namespace

Cart& Cart::Add(const Item& item) {
  if (item.quantity < 1) throw std::invalid_argument("quantity");
  items_.push_back(item);
  return *this;
}

int Cart::Subtotal() const {
  int sum = 0;
  for (const Item& item : items_) sum += item.cents * item.quantity;
  return sum;
}

int Cart::Total() { return discount_->Apply(Subtotal()); }

void Cart::Checkout(Mailer& mailer) {
  mailer.Send("You paid " + std::to_string(Total()));
  items_.clear();
}

int Shipping(Tier tier, double kilos) {
  const int price = WholeKilos(kilos) * kCentsPerKilo;
  switch (tier) {
    case Tier::kGold:
      return 0;
    case Tier::kMember:
      return price / 2;
    default:
      return price;
  }
}

int NextOrderNumber() { return ++last_order; }

}  // namespace shop
