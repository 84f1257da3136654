#include "shop.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

using namespace shop;

class MockMailer : public Mailer {
 public:
  MOCK_METHOD(void, Send, (const std::string& text), (override));
};

class Carts : public testing::Test {
 protected:
  Cart cart_{std::make_unique<PercentOff>(10)};
};

TEST_F(Carts, Sum) {
  cart_.Add({"tea", 500, 2}).Add({"cup", 1000, 1});
  EXPECT_EQ(1800, cart_.Total());
}

TEST_F(Carts, RefuseNothing) { EXPECT_THROW(cart_.Add({"tea", 500, 0}), std::invalid_argument); }

TEST_F(Carts, SendAReceipt) {
  MockMailer mailer;
  EXPECT_CALL(mailer, Send(testing::HasSubstr("paid")));
  cart_.Add({"tea", 500, 1});
  cart_.Checkout(mailer);
}

TEST(Orders, Ship) {
  EXPECT_EQ(240, Shipping(Tier::kGuest, 2.0));
  EXPECT_EQ(0, Shipping(Tier::kGold, 2.0));
}

TEST(Orders, AreNumbered) {
  const int first = NextOrderNumber();
  EXPECT_LT(first, NextOrderNumber());
}
