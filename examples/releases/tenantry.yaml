name: releases
