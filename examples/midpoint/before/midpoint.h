#pragma once

int Midpoint(int low, int high);
